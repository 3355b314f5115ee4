// Sends files to be read as tables. Dash's own upload would make them a third larger, as text.

document.addEventListener("click", (event) => {
  const button = event.target.closest?.("[data-upload]");
  if (!button) return;
  const { upload: kind, query, many } = button.dataset;
  const chooser = Object.assign(document.createElement("input"), { type: "file", multiple: Boolean(many) });
  const option = encodeURIComponent(document.getElementById(`${kind}-option`)?.value ?? "");
  const send = (file) =>
    fetch(`read/${kind}?name=${encodeURIComponent(file.name)}&option=${option}&${query}`, { method: "POST", body: file })
      .then((response) => response.json())
      .catch(() => ({ error: `${file.name}: could not be sent. It may be over the limit of 100 MB.` }))
      .then((answer) => ({ ...answer, at: performance.now() }));
  chooser.addEventListener("change", async () => {
    button.disabled = true;
    const answers = await Promise.all([...chooser.files].map(send));
    button.disabled = false;
    window.dash_clientside.set_props(`${kind}-read`, { data: answers });
  });
  chooser.click();
});
