package cmd

var serveCommands []command
