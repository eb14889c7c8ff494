// What the History and Export dialogs share: asking the server, saving a reply, and the frame.
Object.assign((window.CohortShape ??= {}), {
  /** Throws the server's own words if it refuses. */
  async post(path, content) {
    const root = document.querySelector("a.brand").getAttribute("href");
    const reply = await fetch(root + path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(content) }).catch(() => {
      throw new Error("CohortShape is no longer running.");
    });
    if (!reply.ok) throw new Error("Something went wrong. The terminal that runs CohortShape has the details.");
    if (reply.headers.get("Content-Type").startsWith("text/plain")) throw new Error(await reply.text());
    return reply;
  },

  /** The file appears only once all of it has come. A name without an ending takes the reply's. */
  async download(path, name, content) {
    const reply = await CohortShape.post(path, content);
    const suffix = reply.headers.get("X-Suffix") ?? "";
    const href = URL.createObjectURL(await reply.blob());
    CohortShape.element("a", { href, download: name.endsWith(suffix) ? name : name + suffix }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  },

  tell: (message) => dash_clientside.set_props("notices", { sendNotifications: [{ action: "show", id: message, message, color: "red" }] }),

  /** The address's settings, and whether the page shows a result for them. */
  onShow: () => ({ settings: location.search.slice(1), showing: Boolean(document.querySelector("#results.has-picture:not(.refused)")) }),

  dialog(title, ...content) {
    const { element } = CohortShape;
    const close = element("button", { className: "icon", ariaLabel: "Close", onclick: () => made.close() }, "×");
    const problem = element("p", { className: "problem", role: "alert" });
    const made = element("dialog", { className: "card dialog", ariaLabel: title, onclose: () => made.remove() }, element("header", {}, element("h2", {}, title), close), problem, ...content);
    made.onclick = ({ target, offsetX, offsetY }) => {
      if (target === made && (offsetX < 0 || offsetY < 0 || offsetX > made.offsetWidth || offsetY > made.offsetHeight)) made.close();
    };
    made.attempt = async (work) => {
      problem.textContent = "";
      await work().catch((failure) => (problem.textContent = failure.message));
    };
    document.body.append(made);
    made.showModal();
    return made;
  },
});
