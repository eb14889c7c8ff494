// The drop zone. Files go up in pieces, so that the browser never holds a whole one in memory.
(() => {
  const PIECE_BYTES = 8 * 2 ** 20;
  const PIECES_A_REQUEST = 250;

  async function filesUnder(entry) {
    if (entry.isFile) {
      return [{ path: entry.fullPath.slice(1), file: await new Promise((ok, fail) => entry.file(ok, fail)) }];
    }
    const reader = entry.createReader();
    let found = [];
    // A reader hands out its entries a hundred at a time.
    for (let batch; (batch = await new Promise((ok, fail) => reader.readEntries(ok, fail))).length; ) {
      found = found.concat(...(await Promise.all(batch.map(filesUnder))));
    }
    return found;
  }

  function* requests(files) {
    let request = { body: new FormData(), bytes: 0, pieces: 0 };
    for (const { path, file } of files) {
      for (let offset = 0; offset === 0 || offset < file.size; offset += PIECE_BYTES) {
        const piece = file.slice(offset, offset + PIECE_BYTES);
        request.body.append(`${offset}/${file.size}`, piece, encodeURIComponent(path));
        request.bytes += piece.size;
        if (++request.pieces === PIECES_A_REQUEST || request.bytes >= PIECE_BYTES) {
          yield request;
          request = { body: new FormData(), bytes: 0, pieces: 0 };
        }
      }
    }
    if (request.pieces) yield request;
  }

  async function upload(zone, gathering) {
    if (zone.classList.contains("busy")) return;
    const [bar, status, problem] = ["progress", ".status", ".problem"].map((part) => zone.querySelector(part));
    const random = crypto.getRandomValues(new Uint8Array(16));
    const id = zone.dataset.upload || Array.from(random, (byte) => byte.toString(16).padStart(2, "0")).join("");
    const stop = new AbortController();
    zone.querySelector(".cancel").onclick = () => stop.abort();
    zone.classList.add("busy");
    bar.removeAttribute("value");
    status.textContent = "Listing files";
    problem.textContent = "";
    try {
      const files = await gathering;
      if (!files.length) throw new Error("There were no files in what you dropped.");
      const total = files.reduce((sum, { file }) => sum + file.size, 0);
      const megabytes = (bytes) => (bytes / 1e6).toFixed(1);
      let sent = 0;
      for (const { body, bytes } of requests(files)) {
        bar.value = sent / (total || 1);
        status.textContent = `Uploading: ${megabytes(sent)} of ${megabytes(total)} MB`;
        const toCome = new URLSearchParams({ files: files.length, bytes: total - sent });
        const reply = await fetch(`${zone.dataset.root}uploads/${id}?${toCome}`, { method: "POST", body, signal: stop.signal });
        // Anything but plain text is the error page of a proxy.
        const isOurs = reply.headers.get("Content-Type")?.startsWith("text/plain");
        if (!reply.ok) throw new Error(isOurs ? await reply.text() : `The server refused the upload (HTTP ${reply.status}). A proxy must let 64 MB through.`);
        sent += bytes;
      }
      const query = new URLSearchParams(location.search);
      query.set("upload", id);
      if (zone.isConnected) CohortShape.go(`${zone.dataset.root}${zone.dataset.page}?${query}`);
    } catch (error) {
      if (stop.signal.aborted) problem.textContent = "The upload was cancelled.";
      else if (error instanceof TypeError) problem.textContent = "The upload stopped: a file can't be read, or CohortShape is no longer running. Drop the files again.";
      else problem.textContent = error.message;
    } finally {
      zone.classList.remove("busy");
    }
  }

  // The whole window takes a drop: one that missed the zone would make the browser open the file.
  const zoneFor = (event) => event.dataTransfer.types.includes("Files") && document.querySelector(".drop-zone");
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      const zone = zoneFor(event);
      if (!zone) return;
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type !== "drop") return;
      const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
      const found = items.map((item) => {
        const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
        return entry ? filesUnder(entry) : [{ path: file.name, file }];
      });
      upload(zone, Promise.all(found).then((lists) => lists.flat()));
    });
  }

  addEventListener("click", (event) => {
    const button = event.target.closest(".pick-files, .pick-folder");
    if (!button) return;
    const webkitdirectory = button.matches(".pick-folder");
    const picker = Object.assign(document.createElement("input"), { type: "file", multiple: true, webkitdirectory });
    picker.onchange = () =>
      upload(button.closest(".drop-zone"), [...picker.files].map((file) => ({ path: file.webkitRelativePath || file.name, file })));
    picker.click();
  });
})();
