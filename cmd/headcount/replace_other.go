//go:build !unix

package main

import (
	"io/fs"
	"os"
)

// takeIdentity always declines, since on Windows a new file would lose the old one's access list.
func takeIdentity(*os.File, fs.FileInfo) error { return errNotReplaceable }
