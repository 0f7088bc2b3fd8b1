from mottle.cli.main import main

main()
