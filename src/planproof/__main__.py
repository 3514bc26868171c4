from planproof.cli.main import main

main()
