from gitmem.cli.start import main

main()
