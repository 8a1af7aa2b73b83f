//go:build unix

package main

import (
	"io/fs"
	"os"
	"syscall"
)

// takeIdentity gives a draft the owner and group of the file that it will replace.
func takeIdentity(draft *os.File, original fs.FileInfo) error {
	stat := original.Sys().(*syscall.Stat_t)
	if stat.Nlink > 1 {
		return errNotReplaceable
	}
	if err := draft.Chown(int(stat.Uid), int(stat.Gid)); err != nil {
		return errNotReplaceable
	}
	return nil
}
