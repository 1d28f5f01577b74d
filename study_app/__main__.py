from study_app.cli import main

main(prog_name="gslim")
