{ pkgs, lib }:
let
  manifest = (lib.importTOML ../Cargo.toml).package;
  meta = {
    inherit (manifest) description;
    license = lib.licenses.mit;
  };

  jev = pkgs.rustPlatform.buildRustPackage {
    pname = manifest.name;
    inherit (manifest) version;
    src = ../.;
    cargoLock.lockFile = ../Cargo.lock;
    nativeCheckInputs = [ pkgs.gitMinimal ];
    nativeInstallCheckInputs = [ pkgs.versionCheckHook ];
    doInstallCheck = true;
    versionCheckProgramArg = "--version";
    __darwinAllowLocalNetworking = true;
    meta = meta // { mainProgram = "jev"; };
  };

  # One compilation serves all three.
  linked =
    name:
    pkgs.runCommand "${name}-${manifest.version}" { meta = meta // { mainProgram = name; }; } ''
      mkdir -p $out/bin
      ln -s ${jev}/bin/${name} $out/bin/${name}
    '';
in
{ inherit jev; } // lib.genAttrs [ "jev-router" "cursor-agent-jev" ] linked
