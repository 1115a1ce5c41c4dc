# Takes the flake, so that the default package is the one built with the flake's own nixpkgs.
self:
{
  config,
  lib,
  pkgs,
  ...
}:
let
  cfg = config.programs.jev;
  json = pkgs.formats.json { };

  # The package has cursor-agent-jev already.
  agents = builtins.filter (agent: agent != "cursor" && agent != "cursor-agent") cfg.shims;
  shims = pkgs.runCommand "jev-shims" { } ''
    mkdir -p $out/bin
    for agent in ${toString agents}; do
      ln -sf ${cfg.package}/bin/cursor-agent-jev "$out/bin/$agent-jev"
    done
  '';
in
{
  options.programs.jev = {
    enable = lib.mkEnableOption "jev, a gate for unattended coding agents";

    package = lib.mkOption {
      type = lib.types.package;
      default = self.packages.${pkgs.stdenv.hostPlatform.system}.jev;
      defaultText = lib.literalExpression "jev.packages.\${system}.jev";
      description = "The package that has `jev`, `jev-router` and `cursor-agent-jev`.";
    };

    settings = lib.mkOption {
      inherit (json) type;
      default = { };
      example = {
        mode = "guard";
        projects."/home/me/shop".verify = "make test";
      };
      description = ''
        Written to {file}`$XDG_CONFIG_HOME/jev/config.json`, unless empty.
        Every user can read the Nix store, so put no secret here.
      '';
    };

    shims = lib.mkOption {
      type = lib.types.listOf (lib.types.strMatching "[A-Za-z0-9._-]+");
      default = [ ];
      example = [
        "claude"
        "codex"
      ];
      description = "Agents' commands. Each gets an `AGENT-jev` on `PATH`, as from `jev shim add AGENT`.";
    };
  };

  config = lib.mkIf cfg.enable {
    home.packages = [ cfg.package ] ++ lib.optional (agents != [ ]) shims;
    xdg.configFile = lib.mkIf (cfg.settings != { }) {
      "jev/config.json".source = json.generate "jev-config.json" cfg.settings;
    };
  };
}
