# The service's settings. After a change: systemctl restart runnel
# /usr/share/runnel/runnel.yaml lists them all. Every user can read this file, so put secrets in runnel.env.

data: /var/lib/runnel

# Streams and rules as files. After a change there: systemctl reload runnel
rulesDir: /etc/runnel/rules.d

# The broker, if it is not at tcp://127.0.0.1:1883.
#mqtt.server: tcp://192.168.1.10:1883

# Or, if there is none, the embedded one.
#broker.listen: 127.0.0.1:1883

# The folders that rules may write beneath. The user runnel must be able to write there.
#fileRoots: [/var/lib/runnel/files, /tmp]
