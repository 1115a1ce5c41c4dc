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
    # Unfiltered: the build and the tests read much besides Rust, and a flake has only tracked files anyway.
    src = ../.;
    cargoLock.lockFile = ../Cargo.lock;
    # The pinned nixpkgs has an older Rust than Cargo.toml names. Drop these once it has caught up.
    cargoBuildFlags = [ "--ignore-rust-version" ];
    cargoTestFlags = [ "--ignore-rust-version" ];
    nativeBuildInputs = [ pkgs.installShellFiles ];
    # The tests' other tools are in stdenv.
    nativeCheckInputs = [ pkgs.gitMinimal pkgs.perl pkgs.ps pkgs.python3 ];
    postInstall = lib.optionalString (pkgs.stdenv.buildPlatform.canExecute pkgs.stdenv.hostPlatform) ''
      for program in jev jev-router; do
        installShellCompletion --cmd $program \
          --bash <($out/bin/jev completions bash $program) \
          --fish <($out/bin/jev completions fish $program) \
          --zsh <($out/bin/jev completions zsh $program)
      done
      pages=$(mktemp -d)
      $out/bin/jev man "$pages"
      installManPage "$pages"/*.1
    '';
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
