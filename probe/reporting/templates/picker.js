for (const picker of document.querySelectorAll(".picker")) {
  const choices = JSON.parse(picker.querySelector("script").textContent);
  for (const select of picker.querySelectorAll("select")) {
    const table = select.closest("div").querySelector("table");
    const heading = (row, text, scope) =>
      row.append(Object.assign(document.createElement("th"), { textContent: text, scope }));

    const show = () => {
      const { columns, rows, values, marked_row } = choices[select.dataset.side][select.selectedIndex];
      table.replaceChildren();
      const header = table.insertRow();
      for (const word of ["", ...columns]) heading(header, word, "col");
      rows.forEach((word, index) => {
        const row = table.insertRow();
        row.classList.toggle("marked", index === marked_row);
        heading(row, word, "row");
        for (const value of values[index]) {
          const cell = row.insertCell();
          cell.textContent = value;
          cell.style.background = `rgba(0, 114, 178, ${value})`;
          cell.style.color = Number(value) > 0.7 ? "white" : "";
        }
      });
    };
    select.addEventListener("change", show);
    addEventListener("pageshow", show); // after Back, the browser has by then restored the choice
    show();
  }
}
