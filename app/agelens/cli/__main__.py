from agelens.cli.main import main

main()
