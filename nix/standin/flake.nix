{
  description = "Test stand-in for the few nixpkgs names the flake uses; not nixpkgs";
  outputs = _:
    let
      lib = import ./modules.nix // {
        genAttrs = ns: f: builtins.listToAttrs (map (name: { inherit name; value = f name; }) ns);
        importTOML = p: builtins.fromTOML (builtins.readFile p);
        optionalString = condition: text: if condition then text else "";
        licenses.mit.spdxId = "MIT";
      };
      pkgsFor = system:
        let
          raw = name: attrs: script: derivation (attrs // {
            inherit name system script;
            builder = "/host/usr/bin/bash";
            passAsFile = [ "script" ];
            args = [ "-euo" "pipefail" "-c" ''source "$scriptPath"'' ];
          });
          tools = name: list: raw name { PATH = "/host/usr/bin"; } ''
            mkdir -p $out/bin
            for t in ${list}; do test -e /host/usr/bin/''${t#*=}; ln -s /host/usr/bin/''${t#*=} $out/bin/''${t%=*}; done
          '';
          hook = name: text: raw name { PATH = "/host/usr/bin"; inherit text; } ''mkdir $out; echo "$text" > $out/hook'';
          # Only what nixpkgs' stdenv has too, so that a test which needs more fails here as it would there.
          base = tools "base" "bash sh=bash env cat cp mv rm ln ls mkdir chmod touch install mktemp head tail sort cut tr sleep basename dirname find xargs grep sed diff tar gzip true false test echo printf pwd tee uniq cmp readlink rmdir wc seq date du yes cksum awk=mawk cc=gcc gcc ar as ld";
          run = name: attrs: script: raw name (removeAttrs attrs [ "meta" ]) ''
            PATH=${base}/bin
            for p in ''${nativeBuildInputs-}; do PATH=$p/bin:$PATH; if [ -f $p/hook ]; then source $p/hook; fi; done
            export PATH HOME=/proc/no-home
            ${script}
          '' // { meta = attrs.meta or { }; };
        in {
          runCommand = run;
          stdenv = {
            hostPlatform = { inherit system; };
            buildPlatform.canExecute = platform: platform.system == system;
          };
          formats.json = _: {
            type = lib.types.attrs;
            generate = name: value: run name { json = builtins.toJSON value; } ''echo "$json" > $out'';
          };
          gitMinimal = tools "git" "git";
          perl = tools "perl" "perl";
          python3 = tools "python3" "python3";
          ps = tools "ps" "ps";
          mkShell = { packages }: run "shell" { nativeBuildInputs = packages; } "touch $out";
          cargo = base;
          rustc = base;
          clippy = base;
          rustfmt = base;
          installShellFiles = hook "installShellFiles" (builtins.readFile ./install-shell-files.sh);
          versionCheckHook = hook "versionCheckHook" ''versionCheck() { [[ $(env -i -C / "$out/bin/$mainProgram" "$versionCheckProgramArg" 2>&1) == *"$version"* ]]; }'';
          # No "...": an attribute that the stand-in does not model is an error.
          rustPlatform.buildRustPackage =
            { pname, version, src, cargoLock, meta, nativeBuildInputs ? [ ], nativeCheckInputs ? [ ]
            , nativeInstallCheckInputs ? [ ], doInstallCheck ? false, versionCheckProgramArg ? "--version"
            , cargoBuildFlags ? [ ], cargoTestFlags ? [ ], postInstall ? "", __darwinAllowLocalNetworking ? false }:
            run "${pname}-${version}" {
              inherit pname version src meta cargoBuildFlags cargoTestFlags versionCheckProgramArg __darwinAllowLocalNetworking;
              inherit (meta) mainProgram;
              nativeBuildInputs = nativeBuildInputs ++ nativeCheckInputs ++ (if doInstallCheck then nativeInstallCheckInputs else [ ]);
            } ''
              cp -r $src source; chmod -R u+w source; cd source
              diff Cargo.lock ${cargoLock.lockFile}
              export PATH=/host/rust/bin:$PATH CARGO_HOME=$NIX_BUILD_TOP/cargo
              mkdir $CARGO_HOME
              printf '[source.crates-io]\nreplace-with="v"\n[source.v]\ndirectory="/host/vendor"\n' > $CARGO_HOME/config.toml
              t=$(rustc --print host-tuple)
              cargo build --release --frozen --target $t -j $NIX_BUILD_CORES $cargoBuildFlags
              mkdir -p $out/bin
              find target/$t/release -maxdepth 1 -type f -executable -exec cp -t $out/bin {} +
              cargo test --release --frozen --target $t -j $NIX_BUILD_CORES $cargoTestFlags
              ${postInstall}
              if declare -F versionCheck; then versionCheck; fi
            '';
        };
    in {
      inherit lib;
      legacyPackages = lib.genAttrs [ "x86_64-linux" "aarch64-linux" "x86_64-darwin" "aarch64-darwin" ] pkgsFor;
    };
}
