{
  description = "jev: a gate for unattended coding agents";

  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-26.05";

  outputs =
    { self, nixpkgs }:
    let
      systems = [
        "x86_64-linux"
        "aarch64-linux"
        "aarch64-darwin"
      ];
      scriptChecks = [
        "jev-router-unit"
        "jev-check-shadow"
        "jev-loop-stop-wrap"
        "jev-bypass"
        "jev-shell-files"
      ];
      forEachSystem = make: nixpkgs.lib.genAttrs systems (system: make nixpkgs.legacyPackages.${system} system);
      packagesFor =
        pkgs:
        import ./nix/packages.nix {
          inherit pkgs;
          inherit (nixpkgs) lib;
        };
    in
    {
      packages = forEachSystem (
        pkgs: _:
        let
          packages = packagesFor pkgs;
        in
        packages // { default = packages.jev; }
      );

      apps = forEachSystem (
        _: system:
        builtins.mapAttrs (_: package: {
          type = "app";
          program = "${package}/bin/${package.meta.mainProgram}";
          meta = { inherit (package.meta) description; };
        }) self.packages.${system}
      );

      overlays.default = final: _: packagesFor final;

      homeModules.default = import ./nix/home-manager.nix self;
      homeManagerModules = self.homeModules;

      devShells = forEachSystem (
        pkgs: _: {
          default = pkgs.mkShell {
            packages = [
              pkgs.cargo
              pkgs.rustc
              pkgs.clippy
              pkgs.rustfmt
              pkgs.gitMinimal
            ];
          };
        }
      );

      checks = forEachSystem (
        pkgs: system:
        self.packages.${system}
        // nixpkgs.lib.genAttrs scriptChecks (
          name:
          pkgs.runCommand name { nativeBuildInputs = [ self.packages.${system}.jev ]; } ''
            TESTDATA=${./testdata} bash ${./nix/checks}/${name}.sh
            touch $out
          ''
        )
        // {
          jev-home-manager = import ./nix/checks/home-manager.nix {
            inherit self pkgs;
            inherit (nixpkgs) lib;
          };
        }
      );
    };
}
