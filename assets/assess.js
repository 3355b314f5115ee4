// Sends a table of patients in parts, each small enough for the server to keep off its disk.

(() => {
  const show = (id, props) => window.dash_clientside.set_props(id, props);

  const post = async (fields, body) => {
    const answer = await fetch(`assess-upload?${new URLSearchParams(fields)}`, { method: "POST", body })
      .then((response) => response.json())
      .catch(() => ({ error: "The file could not be sent. Check the connection, and try again." }));
    if (answer.error) throw new Error(answer.error);
    return answer;
  };

  const upload = async (file) => {
    if (!file) return;
    show("upload-error", { children: "" });
    try {
      const { table, part_bytes: size } = await post({ step: "start", size: file.size });
      for (let at = 0; at < file.size; at += size) {
        show("upload-status", { children: `Sending, ${Math.round((100 * at) / file.size)}%` });
        await post({ step: "part", table, at }, file.slice(at, at + size));
      }
      show("upload-status", { children: "Reading…" });
      show("address", { data: (await post({ step: "finish", table }, file.name)).search });
    } catch (error) {
      show("upload-status", { children: "" });
      show("upload-error", { children: error.message });
    }
  };

  document.addEventListener("click", async (event) => {
    if (event.target.closest?.("#choose-risks")) {
      const chooser = Object.assign(document.createElement("input"), { type: "file" });
      chooser.addEventListener("change", () => upload(chooser.files[0]));
      chooser.click();
    } else if (event.target.closest?.("#forget-risks")) {
      await post({ step: "forget", table: new URLSearchParams(location.search).get("table") });
      show("address", { data: "?page=assess" });
    }
  });

  for (const kind of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(kind, (event) => {
      const zone = event.target.closest?.("#drop-risks");
      if (!zone) return;
      event.preventDefault();
      zone.classList.toggle("dragged-over", kind === "dragover");
      if (kind === "drop") upload(event.dataTransfer.files[0]);
    });
  }
})();
