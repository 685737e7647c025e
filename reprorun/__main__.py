from reprorun.cli import main

main()
