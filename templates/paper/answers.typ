// The pages that are written on. Gabarito computes where each box goes, because it must find them again in a scan.
// Text stays inside the room that `grader/assign/paper/layout.py` leaves for it.

#let at((x, y, width, height), body, clip: false) = place(dx: x, dy: y, block(width: width, height: height, clip: clip, body))
#let drawn((x, y, width, height), svg) = place(dx: x, dy: y, image(bytes(svg), format: "svg", width: width, height: height))
#let fixed-width(body) = text(font: "DejaVu Sans Mono", size: 8.5pt, body)

#let boxes(svg, labels, captions) = {
  drawn((0mm, 0mm, 210mm, 297mm), svg)
  for (x, y, label) in labels { at((x - 10mm, y, 8.3mm, 10mm), align(right + horizon, text(size: 9pt, weight: "bold", label))) }
  for (x, y, caption) in captions { place(dx: x, dy: y - 1.1mm, fixed-width(caption)) }
}

// The title of the room for code or an essay, with a gap for a marker who works on the paper.
#let frame((x, y, width, height), number, title, points, opening) = {
  at((x, y - 5.5mm, width - 36mm, 5mm), clip: true, pad(top: 1.2mm, strong[#number. #title]))
  at((x + width - 35mm, y - 4.3mm, 35mm, 4mm), align(right, text(size: 9pt)[#words.mark #h(12mm) \/ #points]))
  place(dx: x + 3mm, dy: y + 3.3mm, fixed-width(opening))
}

// The right answers, on a trial sheet.
#let filled(x, y) = place(dx: x - 2.2mm, dy: y - 2.2mm, circle(radius: 2.2mm, fill: luma(40)))
#let typed(rect, key) = at(rect, align(center + horizon, text(size: 11pt, style: "italic", key)))
#let written((x, y, width, height), body) = at((x + 4mm, y + 9mm, width - 8mm, height - 12mm), clip: true, pad(y: 1mm, text(size: 9pt, body)))

#let blank-line = box(width: 1fr, line(length: 100%, stroke: 0.4pt))
#let how-to-answer = at((18mm, 38mm, 174mm, 18mm), text(size: 8.5pt, words.how_to_answer))

#let answer-pages(title, student, code, pages, is-spare: false, note: none) = for (index, pieces) in pages.enumerate() {
  page(margin: 0mm, header: none, footer: none, {
    at((30mm, 9mm, 150mm, 6mm), clip: true, pad(top: 1mm, text(size: 12pt, weight: "bold", title)))
    at((30mm, 16mm, 150mm, 10mm), clip: true, pad(top: 1mm, text(size: 12pt, if is-spare [#student \ #words.name #blank-line] else { student })))
    if index == 0 {
      at((18mm, 32mm, 174mm, 5mm))[#words.signature #blank-line]
      how-to-answer
    }
    at((30mm, 278mm, 150mm, 6mm), align(center, text(size: 9pt)[#note #words.variant #code · #words.answer_page #(index + 1)/#pages.len()]))
    pieces.join()
  })
}
