from esrec.cli.main import main

main(prog_name="esrec")
