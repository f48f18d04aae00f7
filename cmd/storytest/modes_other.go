//go:build !linux

package storytest

import "errors"

func boundByModes(func()) error { return errors.ErrUnsupported }
