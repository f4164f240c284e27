package cli

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"
)

func exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "export [RULE...]", Short: "Write the definitions as JSON, in eKuiper's form",
		Long:    "Exports everything, or some rules with the streams, confKeys and connections that they use.",
		Example: "  runnel export --secrets -o backup.json\n  runnel export hot | ssh other-gateway runnel import -",
	}
	c := newCall(cmd)
	cmd.ValidArgsFunction = c.complete(many, ruleIDs)
	path := cmd.Flags().StringP("output", "o", "-", "The `file` to write")
	secrets := cmd.Flags().Bool("secrets", false, "Include passwords and keys, and make the file readable by its owner only")
	return c.runs(cmd, func(ctx context.Context, ids []string) error {
		content, err := c.daemon.Export(ctx, ids, *secrets)
		if err != nil {
			return err
		} else if *path != "-" {
			return writeExport(*path, indented(content), *secrets)
		}
		if file, ok := c.raw.(*os.File); ok && *secrets {
			err = makePrivate(file) // the shell may have made it, for >
		}
		if err == nil {
			_, err = c.out.Write(indented(content))
		}
		return err
	})
}

func writeExport(path string, content []byte, secret bool) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, map[bool]os.FileMode{false: 0o666, true: 0o600}[secret])
	if err != nil {
		return err
	}
	if secret {
		err = makePrivate(file) // it may have been there before
	}
	if err == nil {
		_, err = plainWriter{file}.Write(content)
	}
	return errors.Join(err, file.Close())
}

// makePrivate leaves pipes and devices alone.
func makePrivate(file *os.File) error {
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return err
	}
	return file.Chmod(0o600)
}
