// Formgrader's number boxes drop a typed comma, so "0,5" becomes 05, and it turns any mark that is too high into full
// marks. This reads a comma as a decimal point, and refuses what is not a possible mark.
$("input.score, input.extra-credit").attr({ type: "text", inputmode: "decimal", autocomplete: "off" });

GradeUI.prototype.save = _.wrap(GradeUI.prototype.save, function (save) {
  const points = this.model.get("max_score");
  const boxes = [
    [this.$score, points, `Type a number from 0 to ${points}.`],
    [this.$extra_credit, Infinity, "Type a number that is 0 or more."],
  ];
  this.$el.find(".mark-refused").remove();
  for (const [box, most, hint] of boxes) {
    const typed = box.val().trim();
    const number = typed.replace(",", ".");
    if (typed && !(/^(\d+\.?\d*|\.\d+)$/.test(number) && Number(number) <= most)) {
      this.render();
      const message = $('<div class="mark-refused alert alert-danger" role="alert" style="clear: both; margin: 1.5em 0 0">');
      box.closest(".panel-heading").append(message.text(`"${typed}" was not saved. ${hint}`));
      return;
    }
    box.val(number);
  }
  save.call(this);
});
