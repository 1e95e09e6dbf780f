// Runs inside QuickJS: loads the evaluator, and gives one line for each call of it. The twin of guest.py and watch.py.
(source, watching) => {
  const { parse, stringify } = JSON;
  const RealDate = Date;
  const MAX_REPLY_LENGTH = 2 ** 20;
  const OWN_FRAMES = 3; // note, lookUp and the trap
  const ROOTS = [[], ["example"]]; // the paths of the run and of the example
  let entryPoint;
  let lookups = new Map();

  globalThis.console = new Proxy({}, { get: () => () => {} });

  const lineOf = (error, skipped = 0) => {
    const frames = [...String(error?.stack).matchAll(/<input>:(?<line>\d+)/g)];
    return Number(frames[skipped]?.groups.line) || null;
  };

  // Not `new Function`, whose header would shift the line numbers.
  const load = () => (0, eval)(`(() => {${source}\n;return performEval})()`);

  const setClock = (clockShift) => {
    const now = () => RealDate.now() + clockShift * 1000;
    globalThis.Date = new Proxy(RealDate, {
      construct: (_, values) => new RealDate(...(values.length ? values : [now()])),
      get: (target, name) => (name === "now" ? now : target[name]),
    });
  };

  const note = (kind, path) => {
    const identity = stringify([kind, path]);
    if (!lookups.has(identity)) lookups.set(identity, [kind, path, lineOf(new Error(), OWN_FRAMES)]);
  };

  // A misspelt `length` raises no error, so what strings and arrays lack is noted at the end of their prototype chain.
  const inherited = (name, receiver) => {
    const isOwnWord = typeof name === "string" && name !== "toJSON" && !(name in Object.prototype); // noting asks toJSON
    if (isOwnWord) note("property", [name]);
    return Reflect.get(Object.prototype, name, receiver);
  };
  const watchProperties = (type) =>
    Object.setPrototypeOf(type.prototype, new Proxy({}, { get: (_, name, receiver) => inherited(name, receiver) }));
  if (watching) [String, Array].forEach(watchProperties);

  const watched = (value, path) => {
    if (value === null || typeof value !== "object") return value;
    const isList = Array.isArray(value);
    const lookUp = (name) => {
      const isField = typeof name === "string" && name !== "toJSON" && !(name in Object.getPrototypeOf(value));
      const isIndex = isField && isList && /^\d+$/.test(name);
      const found = Object.hasOwn(value, name);
      const below = [...path, isIndex ? "*" : name];
      if (isField && isList && !isIndex) note("property", [name]);
      if (isField && (found || !isIndex)) note(found ? "found" : "missing", below);
      return isField && found ? watched(value[name], below) : value[name];
    };
    return new Proxy(value, {
      get: (_, name) => lookUp(name),
      has: (_, name) => (lookUp(name), name in value),
      // Listing the keys asks this about each of them, which is not reading them.
      getOwnPropertyDescriptor: (_, name) => (name in value || lookUp(name), Reflect.getOwnPropertyDescriptor(value, name)),
    });
  };

  const serialized = (returned) => {
    if (returned instanceof Promise) return stringify({ fault: ["bad_result", "it returned a promise"] });
    let unusable;
    const reply = watching ? { returned, lookups: [...lookups.values()] } : { returned };
    const text = stringify(reply, (_, value) => {
      // JSON would turn these into null, which means "not applicable".
      if (typeof value === "number" && !Number.isFinite(value)) unusable = `its score is ${value}, not a finite number`;
      if (typeof value === "function") unusable = "it returned a function";
      return value;
    });
    if (text.length > MAX_REPLY_LENGTH) unusable = "it returned over 1 MB";
    return unusable ? stringify({ fault: ["bad_result", unusable] }) : text;
  };

  return (line) => {
    lookups = new Map();
    try {
      const [clockShift, values] = parse(line);
      if (clockShift) setClock(clockShift);
      if (clockShift || !entryPoint) entryPoint = load();
      const passed = watching ? values.map((value, index) => watched(value, ROOTS[index])) : values;
      return serialized(entryPoint(...passed));
    } catch (error) {
      const fault = ["crash", String(error ?? "out of memory").slice(0, 300), lineOf(error)];
      return stringify({ fault, lookups: [...lookups.values()] });
    }
  };
};
