from gabarito.grader.cli import main

main(prog_name="gabarito")
