// The list of cases works without this. It adds the button that ticks every case, or none.
const selectAll = document.getElementById("select-all");
if (selectAll) {
  selectAll.hidden = false;
  selectAll.addEventListener("click", () => {
    const boxes = [...selectAll.form.querySelectorAll("[name=case]")];
    const wasComplete = boxes.every((box) => box.checked);
    for (const box of boxes) box.checked = !wasComplete;
  });
}
