from crossduck.cli import main

main()
