# Enough of the module system for one definition of each option: defaults, type checks and mkIf. It merges nothing.
let
  inherit (builtins) all attrNames concatMap elemAt filter head isAttrs isFunction length mapAttrs;
  is = kind: value: (value._type or null) == kind;
  unwrap = value: if is "if" value then (if value.condition then unwrap value.content else [ ]) else [ value ];

  # The value of one node of the option tree, from the declarations and definitions that reach it.
  resolve =
    path: declarations: wrapped:
    let
      definitions = concatMap unwrap wrapped;
      option = head declarations;
      value = elemAt ([ option.default ] ++ definitions) (length definitions);
      children = builtins.zipAttrsWith (_: nodes: nodes) declarations;
      unknown = filter (name: !children ? ${name}) (concatMap attrNames definitions);
    in
    if is "option" option then
      assert length definitions <= 1;
      if option.type.check value then value else throw "${path} has the wrong type"
    else
      mapAttrs (
        name: nodes:
        if unknown != [ ] then
          throw "${path} has no option ${head unknown}"
        else
          resolve "${path}.${name}" nodes (builtins.catAttrs name definitions)
      ) children;

  # As in nixpkgs, a condition at a module's top moves down a level, so that it may depend on another option.
  pushDown = value: if is "if" value then mapAttrs (_: lib.mkIf value.condition) value.content else value;

  lib = {
    mkOption = option: option // { _type = "option"; };
    mkEnableOption =
      _:
      lib.mkOption {
        type.check = builtins.isBool;
        default = false;
      };
    mkIf = condition: content: {
      _type = "if";
      inherit condition content;
    };
    literalExpression = text: { inherit text; };
    optional = condition: value: if condition then [ value ] else [ ];
    types = {
      attrs.check = isAttrs;
      package.check = value: (value.type or null) == "derivation";
      listOf = item: { check = value: builtins.isList value && all item.check value; };
      strMatching = pattern: { check = value: builtins.isString value && builtins.match pattern value != null; };
    };
    evalModules =
      { modules, specialArgs }:
      let
        applied = map (module: if isFunction module then module (specialArgs // { inherit config lib; }) else module) modules;
        config = resolve "config" (builtins.catAttrs "options" applied) (map pushDown (builtins.catAttrs "config" applied));
      in
      {
        inherit config;
      };
  };
in
lib
