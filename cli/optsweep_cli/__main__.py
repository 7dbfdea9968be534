from optsweep_cli.main import main

main()
