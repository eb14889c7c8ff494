// What the viewer's scripts share. They load in alphabetical order and use each other only later.
Object.assign((window.CohortShape ??= {}), {
  /** An element with properties and children. Strings become text, never markup. */
  element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  },

  /** The typed array behind a base64 string. */
  unpack(text, Type = Float32Array) {
    const raw = atob(text);
    const bytes = new Uint8Array(raw.length);
    for (let i = 0; i < raw.length; i++) bytes[i] = raw.charCodeAt(i);
    return new Type(bytes.buffer);
  },

  signed(value, decimals) {
    const digits = Math.abs(value).toFixed(decimals);
    return Number(digits) === 0 ? digits : (value < 0 ? "−" : "+") + digits;
  },

  /** Plotly renders tags in labels; this keeps a user's text as it was typed. */
  asText: (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;"),
});
