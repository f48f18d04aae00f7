package cmd

var hookCommands []command
