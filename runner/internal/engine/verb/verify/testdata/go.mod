// go:embed leaves out a folder that has a go.mod, so this file keeps the test data out of the command.
module testdata
