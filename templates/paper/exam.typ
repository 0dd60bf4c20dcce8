// The look of a paper exam and of its keys. Gabarito defines `words` before this file, and calls it afterwards.

#let rule = 0.6pt + black
#let faint = luma(90)
#let (text-width, text-height) = (172mm, 257mm)

#let setup(title, language, body) = {
  set document(title: title)
  set page(paper: "a4", margin: (x: (210mm - text-width) / 2, y: (297mm - text-height) / 2))
  set text(size: 11pt, lang: language, hyphenate: false)
  set par(spacing: 0.95em, linebreaks: "simple")
  set raw(theme: none)
  show heading: set block(above: 0.7em, below: 0.8em)
  set list(indent: 0.6em)
  set enum(indent: 0.6em)
  body
}

// What statements are made of.
#let subheading(body) = block(sticky: true, strong(body))
#let drawing(svg) = align(center, image(bytes(svg), format: "svg"))
#let data(columns, ..cells) = align(center, block(
  breakable: cells.pos().len() > 20 * columns,
  table(columns: columns, align: center + horizon, inset: (x: 6pt, y: 4pt), stroke: 0.4pt + luma(130), ..cells),
))

// An answer box, beside the question that it answers.
#let field(label, asked, hint, width) = grid(
  columns: (10mm, 1fr, width),
  column-gutter: (0mm, 4mm),
  align: horizon,
  strong(label),
  if hint == none { asked } else [#asked #text(size: 9pt, fill: faint)[(#hint)]],
  rect(width: 100%, height: 9mm, stroke: rule),
)

// Room for code or an essay, with a corner for the marker.
#let by-hand(opening, height, points) = block(width: 100%, height: height, stroke: rule, {
  place(dx: 7pt, dy: 9pt, raw(opening))
  place(bottom + right, rect(stroke: rule, inset: 8pt, text(size: 9pt)[#words.mark #h(14mm) \/ #points]))
})

// A question stays on one page when it fits on one, so that nobody turns the sheet between a table and its boxes.
// Measuring doubles the time of layout, so a statement that is known to be `short` skips it.
#let question(number, title, points, short, statement, ..answers) = {
  let stated(breakable) = block(below: 1em, width: 100%, sticky: true, breakable: breakable, statement)
  block(above: 1.7em, sticky: true)[#text(size: 12.5pt, weight: "bold")[#number. #title] #h(1fr) #points]
  if statement == none { v(0.3em) } else if short { stated(false) } else { context stated(measure(statement, width: text-width).height > text-height - 15mm) }
  let (..rest, last) = answers.pos()
  for answer in rest { block(sticky: true, breakable: false, below: 10pt, answer) }
  block(breakable: false, last)
}

// Text with no number and no points.
#let passage(body) = block(above: 1.7em, width: 100%, body)

#let exam(title, course, student, code, instructions, header: none, ..questions) = {
  counter(page).update(1)
  set page(header: context {
    set text(size: 9pt, fill: faint)
    [#student #h(1fr) #code #h(6mm) #words.page #counter(page).display()]
  })
  if header != none {
    block(width: 100%, stroke: (bottom: rule), inset: (bottom: 8pt), align(center, header))
  }
  grid(
    columns: (1fr, auto),
    column-gutter: 6mm,
    [
      #course
      // The only heading: Gabarito finds where each exam starts by its bookmark.
      #heading(text(size: 17pt, title))

      #text(size: 12.5pt, student)
    ],
    rect(stroke: rule, inset: 7pt, align(center)[#text(size: 9pt, words.variant) \ #text(size: 16pt, raw(code))]),
  )
  block(above: 1.6em)[#words.signature #box(width: 1fr, line(length: 100%, stroke: 0.4pt))]
  block(width: 100%, fill: luma(240), inset: 7pt, text(size: 9.5pt, instructions))
  questions.pos().join()
  place(bottom + center, dy: 8mm, text(size: 9pt, fill: faint, words.end))
}

#let keys(title, students, ..solutions) = {
  set page(numbering: "1")
  text(size: 17pt, weight: "bold", title)
  parbreak()
  words.keys_note
  for (student, code, lines) in students {
    block(breakable: false, above: 1.3em)[*#code* #h(3mm) *#student* \ #text(size: 9.5pt, lines)]
  }
  if solutions.pos().len() > 0 { pagebreak() }
  for (name, body) in solutions.pos() {
    block(above: 1.7em, sticky: true, text(size: 12.5pt, weight: "bold", name))
    body
  }
}
