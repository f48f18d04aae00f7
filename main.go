// Command gh-monitor gives coding agents one reliable inbox.
package main

import (
	"os"

	"gh-monitor/cmd"
)

// version is set by script/build.
var version = "dev"

func main() {
	os.Exit(cmd.Main(version, os.Args[1:]))
}
