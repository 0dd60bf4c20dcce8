// The look of a paper exam's questions and of its keys. Gabarito defines `words` before this file, and calls it afterwards.

#let rule = 0.6pt + black
#let faint = luma(90)

#let setup(title, language, body) = {
  set document(title: title)
  set page(paper: "a4", margin: (x: 18mm, top: 24mm, bottom: 16mm))
  set text(size: 10pt, lang: language, hyphenate: false)
  set par(spacing: 0.85em, leading: 0.55em, linebreaks: "simple")
  set raw(theme: none)
  show heading: set block(above: 0.7em, below: 0.8em)
  set list(indent: 0.6em)
  set enum(indent: 0.6em)
  body
}

// What statements are made of.
#let subheading(body) = block(sticky: true, strong(body))
#let drawing(svg) = align(center, scale(80%, reflow: true, image(bytes(svg), format: "svg")))
#let data(columns, ..cells) = align(center, block(
  breakable: cells.pos().len() > 20 * columns,
  table(columns: columns, align: center + horizon, inset: (x: 6pt, y: 3pt), stroke: 0.4pt + luma(130), ..cells),
))

// What a box of the answer sheet asks.
#let field(label, asked, hint) = block(inset: (left: 8mm), spacing: 0.7em, {
  place(dx: -8mm, strong(label))
  asked
  if hint != none { text(size: 9pt, fill: faint)[ (#hint)] }
})

// A question may go on over the page, so that no page is left half empty.
#let question(number, title, points, statement, ..fields) = {
  block(above: 1.4em, sticky: true)[#text(size: 11.5pt, weight: "bold")[#number. #title] #h(1fr) #points]
  statement
  parbreak()
  fields.pos().join()
}

// Text with no number and no points.
#let passage(body) = block(above: 1.4em, width: 100%, body)

#let exam(title, course, student, code, instructions, header: none, ..questions) = {
  counter(page).update(1)
  set page(
    header: text(size: 9pt, fill: faint, context [#student #h(1fr) #code #h(6mm) #words.page #counter(page).display() #h(14mm)]),
    // The code tells a scanned page of questions from an answer page whose codes were lost.
    background: place(top + right, dx: -14mm, dy: 8mm, image(bytes(questions-code), format: "svg", width: 13mm)),
  )
  if header != none {
    block(width: 100%, stroke: (bottom: rule), inset: (bottom: 8pt), align(center, header))
  }
  course
  // The only heading: Gabarito finds where each exam starts by its bookmark.
  heading(text(size: 16pt, title))
  text(size: 12pt, student)
  block(width: 100%, fill: luma(240), inset: 6pt, text(size: 9pt, instructions))
  questions.pos().join()
  place(bottom + center, dy: 7mm, text(size: 9pt, fill: faint, words.end))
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
