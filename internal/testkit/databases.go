package testkit

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// StartPostgres runs PostgreSQL with an empty cluster. The role admin needs no password, and any other does.
// It listens a moment before it takes connections. SIGINT stops it cleanly, and SIGQUIT as a crash would.
func StartPostgres(t testing.TB) *Server {
	t.Helper()
	initdb := "initdb"
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 { // Debian keeps it off the path
		initdb = found[len(found)-1]
	}
	initdb = Program(t, initdb)
	dir, asOwner := serverHome(t)
	runOnce(t, slices.Concat(asOwner, []string{initdb, "--no-sync", "--no-locale", "--encoding=UTF8", "--username=admin", "--auth=trust", dir}))
	access := "host all admin 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "pg_hba.conf"), []byte(access), 0o600))
	address := FreeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	server := StartServer(t, address, slices.Concat(asOwner, []string{
		filepath.Join(filepath.Dir(initdb), "postgres"), "-D", dir, "-h", host, "-p", port, "-k", "", "-F", "--timezone=Asia/Kolkata",
	})...)
	t.Cleanup(func() { server.Stop(syscall.SIGQUIT) }) // killed, it would leave its children and shared memory
	return server
}

// StartMariaDB runs MariaDB with no databases of ours, and a lax sql_mode. The user root needs no password.
func StartMariaDB(t testing.TB) *Server {
	t.Helper()
	install, daemon := Program(t, "mariadb-install-db"), Program(t, "mariadbd")
	dir, asOwner := serverHome(t)
	options := []string{
		"--no-defaults", "--datadir=" + dir, "--tmpdir=" + dir, "--skip-name-resolve", "--debug-no-sync",
		"--innodb-flush-log-at-trx-commit=2", "--innodb-flush-method=nosync", "--innodb-log-file-size=32M", "--innodb-use-native-aio=0",
	}
	runOnce(t, slices.Concat(asOwner, []string{install}, options, []string{"--auth-root-authentication-method=normal", "--skip-test-db"}))
	address := FreeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	return StartServer(t, address, slices.Concat(asOwner, []string{daemon}, options, []string{
		"--bind-address=" + host, "--port=" + port, "--socket=" + filepath.Join(dir, "socket"),
		"--character-set-server=utf8mb4", "--default-time-zone=+05:30", "--sql-mode=",
	})...)
}

// serverHome returns a folder, and what to put before a command to run it as the folder's owner, who is not root.
func serverHome(t testing.TB) (dir string, asOwner []string) {
	t.Helper()
	dir, err := os.MkdirTemp("", "runnel-db-") // another user could not enter t.TempDir
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	if os.Geteuid() != 0 {
		return dir, nil
	}
	const nobody = 65534
	require.NoError(t, os.Chown(dir, nobody, nobody))
	return dir, []string{Program(t, "setpriv"), "--reuid=65534", "--regid=65534", "--clear-groups", "env", "--chdir=" + dir}
}

func runOnce(t testing.TB, argv []string) {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), argv[0], argv[1:]...).CombinedOutput() //nolint:gosec // the test's own program
	require.NoError(t, err, "%s", output)
}
