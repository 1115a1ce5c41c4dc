# Evaluates the module beside stubs of the two Home Manager options that it sets, then runs what it made.
{
  self,
  pkgs,
  lib,
}:
let
  inherit (self.packages.${pkgs.stdenv.hostPlatform.system}) jev jev-router;
  stubs.options = {
    home.packages = lib.mkOption {
      type = lib.types.listOf lib.types.package;
      default = [ ];
    };
    xdg.configFile = lib.mkOption {
      type = lib.types.attrs;
      default = { };
    };
  };
  homeWith =
    options:
    (lib.evalModules {
      specialArgs = { inherit pkgs; };
      modules = [
        stubs
        self.homeModules.default
        { config.programs.jev = options; }
      ];
    }).config;
  enabledWith = options: homeWith (options // { enable = true; });
  isRefused = options: !(builtins.tryEval (toString (enabledWith options).home.packages)).success;

  used = {
    settings.mode = "active";
    shims = [
      "my-agent"
      "my-agent"
      "cursor"
    ];
  };
  home = enabledWith used;
in
assert (homeWith used).home.packages == [ ];
assert (homeWith used).xdg.configFile == { };
assert (enabledWith { }).home.packages == [ jev ];
assert (enabledWith { }).xdg.configFile == { };
assert (enabledWith { package = jev-router; }).home.packages == [ jev-router ];
assert (enabledWith { shims = [ "cursor-agent" ]; }).home.packages == [ jev ];
assert isRefused { shims = [ "bin/claude" ]; };
assert isRefused { shims = [ "two words" ]; };
assert builtins.attrNames home.xdg.configFile == [ "jev/config.json" ];
pkgs.runCommand "jev-home-manager" { nativeBuildInputs = home.home.packages; } ''
  CONFIG=${home.xdg.configFile."jev/config.json".source} bash ${./.}/jev-home-manager.sh
  touch $out
''
