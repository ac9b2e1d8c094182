from demandsheet.cli.app import main

main()
