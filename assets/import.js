// Sends a run's archive as it is. Dash's own upload would make it a third larger and hold it all as text.

document.addEventListener("click", (event) => {
  if (!event.target.closest?.("#import-run")) return;
  const { set_props } = window.dash_clientside;
  const chooser = Object.assign(document.createElement("input"), { type: "file", accept: ".npz" });
  chooser.addEventListener("change", async () => {
    const unsent = { error: "The archive could not be sent. It may be over the limit of 500 MB." };
    const answer = await fetch("import", { method: "POST", body: chooser.files[0] })
      .then((response) => response.json())
      .catch(() => unsent);
    if (answer.run) set_props("address", { data: `?run=${answer.run}` });
    else set_props("import-error", { children: answer.error });
  });
  chooser.click();
});
