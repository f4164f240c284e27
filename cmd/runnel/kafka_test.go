package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"runnel/internal/config"
	"runnel/internal/journal"
	"runnel/internal/props"
	"runnel/internal/testkit"
)

// kafkaSite is a daemon beside a cluster that has the topics "in" and "out".
type kafkaSite struct {
	*site
	kafka *testkit.Kafka
}

func newKafkaSite(t *testing.T, partitions int32, options ...kfake.Opt) *kafkaSite {
	t.Parallel()
	kafka := testkit.StartKafka(t, append(options, kfake.SeedTopics(partitions, "in", "out"))...)
	return &kafkaSite{newSite(t, func(c *config.Config) { c.PayloadSize = 4 << 10 }), kafka}
}

// withBrokers makes an object of some more properties, each after a comma.
func (s *kafkaSite) withBrokers(more string) string {
	return fmt.Sprintf(`{"brokers": %q%s}`, s.kafka.Brokers, more)
}

func (s *kafkaSite) createKafkaStream(id, topic, more string) {
	s.must("PUT", "/metadata/sources/kafka/confKeys/"+id, s.withBrokers(more))
	s.createStream(fmt.Sprintf(`CREATE STREAM %s () WITH (TYPE="kafka", DATASOURCE=%q, CONF_KEY=%q)`, id, topic, id))
}

// consume makes a stream, a rule and a file, all of one name.
func (s *kafkaSite) consume(id, topic, more, fields string) {
	s.createKafkaStream(id, topic, more)
	s.must("POST", "/rules", fmt.Sprintf(`{"id": %q, "sql": "SELECT %s FROM %[1]s", "actions": [{"file": {"path": %[1]q, "interval": 10}}]}`, id, fields))
}

// produce makes a rule that passes on the MQTT topic of its name, and returns what publishes there.
func (s *kafkaSite) produce(id, more string) func(payloads ...string) {
	s.subscribe(id, id, `{}`, "*", `{"kafka": `+s.withBrokers(`, "sendSingle": true`+more)+`}`)
	client := testkit.Connect(s.t, s.broker.URL())
	return func(payloads ...string) { client.Send(id, payloads...) }
}

func (s *kafkaSite) awaitDropped(rule, reason string, count int, example string) {
	s.t.Helper()
	testkit.Eventually(s.t, func(c *assert.CollectT) {
		status := s.status(rule)
		assert.EqualValues(c, count, status["dropped_"+reason+"_total"])
		assert.Contains(c, status["dropped_"+reason+"_example"], example)
	})
}

func (s *kafkaSite) awaitCommitted(sum int) {
	s.t.Helper()
	testkit.Eventually(s.t, func(c *assert.CollectT) { assert.EqualValues(c, sum, s.kafka.Committed("g", "in")) })
}

func (s *kafkaSite) kcat(input string, args ...string) string {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), testkit.Patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, testkit.Program(s.t, "kcat"), append([]string{"-q", "-b", s.kafka.Brokers}, args...)...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), os.Stderr
	out, err := cmd.Output()
	require.NoError(s.t, err)
	return string(out)
}

func recordValues(records []*kgo.Record) (values []string) {
	for _, record := range records {
		values = append(values, string(record.Value))
	}
	return values
}

func kafkaOrigin(s *site) *origin {
	kafka, link := kafkaThroughUplink(s, "")
	return &origin{counterpart: link, datasource: "t", send: func(payloads ...string) { kafka.Send("t", 1, payloads...) }}
}

func kafkaDestination(s *site) *destination {
	kafka, link := kafkaThroughUplink(s, `, "topic": "t", "sendSingle": true`)
	return &destination{link, func() []string { return recordValues(kafka.Records("t", 0)) }}
}

// advertising is a listener that gives another address for its own.
type advertising struct {
	net.Listener
	address net.Addr
}

func (a advertising) Addr() net.Addr { return a.address }

// kafkaThroughUplink starts a broker that tells its clients to reach it through an uplink.
func kafkaThroughUplink(s *site, more string) (*testkit.Kafka, counterpart) {
	listener, err := new(net.ListenConfig).Listen(s.t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(s.t, err)
	link := through(s.t, listener.Addr().String(), `{"brokers": "ADDRESS", "saslAuthType": "plain", "saslUserName": "ann", "password": "SECRET"`+more+`}`)
	set, err := props.Parse([]byte(link.properties))
	require.NoError(s.t, err)
	address := net.TCPAddrFromAddrPort(netip.MustParseAddrPort(set.Text("brokers")))
	kafka := testkit.StartKafka(s.t, kfake.NumBrokers(1), kfake.SeedTopics(1, "t"), kfake.EnableSASL(), kfake.Superuser("PLAIN", "ann", contractSecret),
		kfake.ListenFn(func(string, string) (net.Listener, error) { return advertising{listener, address}, nil }))
	kafka.Login = []kgo.Opt{kgo.SASL(plain.Auth{User: "ann", Pass: contractSecret}.AsMechanism())}
	return kafka, link
}

func TestKafkaSourceGoesOnFromItsPositions(t *testing.T) {
	s := newKafkaSite(t, 2)
	s.kafka.Send("in", 1, `{"n":-1}`)
	s.consume("r", "in", "", "n")
	s.awaitConnected("r")
	s.stop()
	s.kafka.Send("in", 1, testkit.Numbered(0, 20_000)...)
	s.start()
	s.awaitLines("r", testkit.Numbered(0, 20_000)...)
	s.must("POST", "/rules/r/stop", "")
	s.kafka.Produce(&kgo.Record{Topic: "in", Partition: 1, Value: []byte(`{"n":20000}`)})
	s.must("POST", "/rules/r/start", "")
	s.awaitLines("r", testkit.Numbered(0, 20_001)...)
	s.kafka.Send("in", 1, testkit.Numbered(20_001, 30_000)...)
	s.kafka.Brokers = s.kafka.ListenAddrs()[1]
	s.must("PUT", "/metadata/sources/kafka/confKeys/r", s.withBrokers(`, "maxBytes": 1000`))
	s.awaitLines("r", testkit.Numbered(0, 30_000)...)

	s.consume("one", "in", `, "partition": 1, "startFrom": "earliest"`, "n")
	s.awaitLines("one", `{"n":20000}`)
}

func TestKafkaGroupRepeatsNothingThatWasNotCommitted(t *testing.T) {
	s := newKafkaSite(t, 1)
	reset := func(offset int64) {
		client := s.kafka.Client()
		defer client.Close()
		request := kmsg.NewPtrOffsetCommitRequest()
		request.Group, request.Topics = "g", []kmsg.OffsetCommitRequestTopic{{
			Topic: "in", TopicID: s.kafka.TopicInfo("in").TopicID, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Offset: offset, LeaderEpoch: -1}},
		}}
		_, err := request.RequestWith(t.Context(), client)
		require.NoError(t, err)
		s.awaitCommitted(int(offset))
	}
	s.kafka.Send("in", 1, testkit.Numbered(0, 5)...)
	reset(2)
	refusal := s.kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetCommit}, Err: kerr.GroupAuthorizationFailed, Count: -1})
	s.consume("r", "in", `, "groupID": "g", "partition": 0`, "n")
	s.awaitProblem("r", "committing to group g: GROUP_AUTHORIZATION_FAILED")
	s.stop()
	refusal.Remove()
	s.kafka.Send("in", 1, `{"n":5}`)
	s.start()
	s.awaitLines("r", testkit.Numbered(2, 6)...)
	s.awaitCommitted(6)

	s.stop()
	reset(2)
	s.start()
	s.awaitLines("r", append(testkit.Numbered(2, 6), testkit.Numbered(2, 6)...)...)
}

func TestKafkaRuleCanBeStoppedInTheMiddleOfABacklog(t *testing.T) {
	s, rows := newKafkaSite(t, 1), testkit.Numbered(0, 50_000)
	s.kafka.Send("in", 1, rows...)
	s.consume("r", "in", `, "groupID": "g"`, "n")
	for range 4 {
		s.must("POST", "/rules/r/stop", "")
		s.must("POST", "/rules/r/start", "")
	}
	s.awaitCommitted(len(rows))
	s.awaitLines("r", rows...)
}

func TestKafkaSourceCountsWhatGivesNoRow(t *testing.T) {
	s := newKafkaSite(t, 1)
	s.consume("r", "in", `, "groupID": "g"`, "n")
	s.kafka.Send("in", 1, `{"n":"`+strings.Repeat("x", 5000)+`"}`)
	s.kafka.Produce(&kgo.Record{Topic: "in", Key: []byte("gone")})
	s.awaitDropped("r", "too_large", 1, "limits.payloadSize")
	s.awaitDropped("r", "undecodable", 1, "partition 0 of in: offset 1 is a tombstone")

	client := s.kafka.Client(kgo.TransactionalID("t"))
	defer client.Close()
	for n, end := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit} {
		require.NoError(t, client.BeginTransaction())
		require.NoError(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: "in", Value: []byte(testkit.Numbered(0, 2)[n])}).FirstErr())
		require.NoError(t, client.EndTransaction(t.Context(), end))
	}
	s.awaitCommitted(6)
	s.stop()
	s.kafka.Send("in", 1, testkit.Numbered(6, 10)...)
	require.NoError(t, s.kafka.DeleteRecords("in", 0, 9))
	s.start()
	s.awaitLines("r", `{"n":1}`, `{"n":9}`)
	testkit.Eventually(t, func(c *assert.CollectT) {
		assert.Contains(c, s.status("r")["dropped_undecodable_example"], "3 records were missed, since offsets 6 to 8 were deleted")
	})
}

func TestKafkaSourceWaitsForItsTopicAndKnowsANewOne(t *testing.T) {
	s := newKafkaSite(t, 1)
	s.consume("none", "in", `, "partition": 3`, "n")
	s.awaitProblem("none", "topic in has no partition 3")
	s.consume("r", "late", "", "n")
	s.awaitProblem("r", "there is no topic late")
	for i, rows := range [][]string{testkit.Numbered(0, 2), testkit.Numbered(2, 7)} {
		s.stop()
		if i > 0 {
			require.NoError(t, s.kafka.DeleteTopic("late"))
		}
		require.NoError(t, s.kafka.CreateTopic("late", 1, nil))
		s.kafka.Send("late", 1, rows...)
		s.start()
		s.awaitLines("r", testkit.Numbered(0, 2+5*i)...)
	}
}

func TestAPreviewOfKafkaTakesNothingFromItsRules(t *testing.T) {
	s := newKafkaSite(t, 1)
	s.kafka.Send("in", 1, `{"n":0}`)
	s.consume("r", "in", `, "groupID": "g"`, "n")
	s.awaitLines("r", `{"n":0}`)
	s.must("POST", "/rules/r/stop", "")
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	stream, err := s.engine.Stream("r")
	require.NoError(t, err)
	go func() { ended <- s.engine.Follow(ctx, stream, func(*journal.Batch) { cancel() }) }()
	sent := 1
	testkit.Eventually(t, func(c *assert.CollectT) {
		s.kafka.Send("in", 1, testkit.Numbered(sent, sent+1)...)
		sent++
		assert.Error(c, ctx.Err())
	})
	require.NoError(t, <-ended)
	s.must("POST", "/rules/r/start", "")
	s.awaitLines("r", testkit.Numbered(0, sent)...)
}

func TestKafkaAgreesWithKcat(t *testing.T) {
	s := newKafkaSite(t, 5)
	var keyed, rows []string
	for n := range 20 {
		keyed = append(keyed, fmt.Sprintf(`k%d={"n":%d}`, n, n))
	}
	s.kcat(strings.Join(keyed, "\n")+"\n", "-P", "-t", "in", "-K", "=", "-H", "site=north", "-z", "snappy", "-X", "partitioner=murmur2_random")
	const format = `{"t":"in","k":"%k","p":%p,"o":%o,"at":%T,"h":{"site":"north"}}\n`
	rows = strings.Fields(s.kcat("", "-C", "-e", "-t", "in", "-f", format))
	require.Len(t, rows, 20)
	s.consume("r", "in", `, "groupID": "g"`,
		"meta(topic) AS t, meta(key) AS k, meta(partition) AS p, meta(offset) AS o, meta(timestamp) AS at, meta(headers) AS h")
	testkit.Eventually(t, func(c *assert.CollectT) { assert.ElementsMatch(c, rows, s.lines("r")) })

	for i, compression := range []string{"none", "gzip", "snappy", "lz4", "zstd"} {
		s.produce(compression, `, "topic": "out", "key": "k{{.n}}", "headers": {"site": "north"}, "batchSize": 100, "lingerInterval": 10, "compression": "`+
			compression+`", "requiredACKs": `+strconv.Itoa(i%3-1))(testkit.Numbered(4*i, 4*i+4)...)
	}
	s.kafka.Records("out", 20)
	read := func(topic string) []string {
		return strings.Fields(s.kcat("", "-C", "-e", "-t", topic, "-f", `%p,%k,%h,%s\n`))
	}
	assert.ElementsMatch(t, read("in"), read("out"))
}

func TestKafkaActionRendersTemplates(t *testing.T) {
	s := newKafkaSite(t, 1)
	s.produce("r", `, "topic": "{{.to}}", "key": "{{.k}}", "headers": "{\"from\": \"{{.k}}\"}"`)(
		`{"to":"out","k":"a\"b"}`, `{"to":"no such"}`, `{"to":"absent"}`, `{"to":"absent"}`, `{"to":"out"}`)
	records := s.kafka.Records("out", 2)
	assert.Equal(t, `a"b`, string(records[0].Key))
	assert.Equal(t, []kgo.RecordHeader{{Key: "from", Value: []byte(`a"b`)}}, records[0].Headers)
	assert.Nil(t, records[1].Key)
	s.awaitDropped("r", "refused", 3, "topic absent: UNKNOWN_TOPIC_OR_PARTITION")

	s.produce("whole", `, "topic": "in", "headers": "{{toJson .h}}"`)(`{"h":7}`, `{"h":{"a":"b"}}`)
	assert.Equal(t, []kgo.RecordHeader{{Key: "a", Value: []byte("b")}}, s.kafka.Records("in", 1)[0].Headers)
	s.awaitDropped("whole", "refused", 1, "did not write a JSON object")
}

func TestKafkaActionSetsAsideOnlyTheRecordsThatAreRefused(t *testing.T) {
	s := newKafkaSite(t, 1)
	send := s.produce("r", `, "topic": "small", "key": "{{mod .n 7}}", "batchBytes": 3000`)
	var sent []string
	for n, row := range testkit.Numbered(0, 600) {
		if sent = append(sent, row); n%200 == 50 {
			sent = append(sent, `{"n":1,"pad":"`+strings.Repeat("x", 1500+5*n)+`"}`)
		}
	}
	send(sent...)
	s.awaitProblem("r", "topic small: UNKNOWN_TOPIC_OR_PARTITION")
	require.NoError(t, s.kafka.CreateTopic("small", 3, map[string]string{"max.message.bytes": "1000"}))
	s.awaitDropped("r", "refused", 3, "MESSAGE_TOO_LARGE")
	records, next := s.kafka.Records("small", 600), map[string]int{}
	require.Len(t, records, 600)
	for _, record := range records {
		key := string(record.Key)
		first, _ := strconv.Atoi(key)
		require.Equal(t, fmt.Sprintf(`{"n":%d}`, first+7*next[key]), string(record.Value))
		next[key]++
	}
}

func TestKafkaActionWritesOnceThroughFaults(t *testing.T) {
	s := newKafkaSite(t, 1)
	send, produce := s.produce("r", `, "topic": "out"`), []kmsg.Key{kmsg.Produce}
	// The broker writes the batch, and says that it timed out.
	s.kafka.Fault(kfake.Fault{Keys: produce, Err: kerr.RequestTimedOut})
	send(testkit.Numbered(0, 300)...)
	s.kafka.Records("out", 300)
	s.kafka.ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) { return nil, errors.New("hang up"), true })
	send(testkit.Numbered(300, 600)...)
	s.kafka.Records("out", 600)
	denial := s.kafka.Fault(kfake.Fault{Keys: produce, Err: kerr.TopicAuthorizationFailed, Count: -1})
	send(testkit.Numbered(600, 900)...)
	s.awaitProblem("r", "TOPIC_AUTHORIZATION_FAILED")
	s.stop()
	denial.Remove()
	s.start()
	assert.Equal(t, testkit.Numbered(0, 900), recordValues(s.kafka.Records("out", 900)))
}

func TestKafkaOutageIsAStatusAndABacklog(t *testing.T) {
	_, port, _ := net.SplitHostPort(testkit.FreeAddress(t))
	number, _ := strconv.Atoi(port)
	options := []kfake.Opt{kfake.Ports(number), kfake.DataDir(t.TempDir())}
	s := newKafkaSite(t, 1, options...)
	s.consume("back", "out", `, "groupID": "g"`, "n")
	send := s.produce("r", `, "topic": "out"`)
	send(testkit.Numbered(0, 10)...)
	s.awaitLines("back", testkit.Numbered(0, 10)...)
	s.kafka.Close()
	send(testkit.Numbered(10, 1000)...)
	s.awaitProblem("r", "connection refused")
	s.awaitProblem("back", "connection refused")
	s.kafka = testkit.StartKafka(t, options...)
	s.awaitLines("back", testkit.Numbered(0, 1000)...)
	s.awaitConnected("r")
	s.stop()
	s.start()
}

func TestKafkaOfAnOlderVersion(t *testing.T) {
	s := newKafkaSite(t, 1, kfake.MaxVersions(kversion.V2_4_0()))
	s.produce("r", `, "topic": "in"`)(testkit.Numbered(0, 3)...)
	s.consume("back", "in", `, "groupID": "g"`, "n")
	s.awaitLines("back", testkit.Numbered(0, 3)...)
	s.awaitCommitted(3)
}

func TestKafkaLoginsAndTLS(t *testing.T) {
	id := newIdentity(t, "kafka")
	pair, err := tls.LoadX509KeyPair(id.certPath, id.keyPath)
	require.NoError(t, err)
	s := newKafkaSite(t, 1, kfake.TLS(&tls.Config{Certificates: []tls.Certificate{pair}}), kfake.EnableSASL(),
		kfake.Superuser("PLAIN", "plain", "hush"), kfake.Superuser("SCRAM-SHA-256", "scram-sha-256", "hush"), kfake.Superuser("SCRAM-SHA-512", "scram", "hush"))
	login := func(method, password string) string {
		return fmt.Sprintf(`, "rootCaPath": %q, "saslAuthType": %q, "saslUserName": %[2]q, "password": %q`, id.certPath, method, password)
	}
	s.must("POST", "/connections", `{"id": "cloud", "typ": "kafka", "props": `+s.withBrokers(login("scram", "hush"))+`}`)
	s.produce("r", `, "topic": "in", "connectionSelector": "cloud"`)(`{"n":0}`)
	for i, method := range []string{"plain", "scram-sha-256"} {
		s.consume(fmt.Sprint("good", i), "in", login(method, "hush")+`, "startFrom": "earliest"`, "n")
		s.awaitLines(fmt.Sprint("good", i), `{"n":0}`)
	}
	testkit.Eventually(t, func(c *assert.CollectT) { assert.Contains(c, s.must("GET", "/connections/cloud", ""), `"connected"`) })

	s.consume("wrong", "in", login("plain", "hush2"), "n")
	s.awaitProblem("wrong", "login|SASL_AUTHENTICATION_FAILED")
	s.produce("wrongly", `, "topic": "in"`+login("scram", "hush2"))(`{"n":1}`)
	s.awaitProblem("wrongly", "login|SASL_AUTHENTICATION_FAILED")
	s.consume("untrusted", "in", `, "tls": "default"`, "n")
	s.awaitProblem("untrusted", "certificate")
	for _, path := range []string{"/connections", "/rules/wrongly", "/rules/wrongly/status", "/rules/wrong/status"} {
		assert.NotContains(t, s.must("GET", path, ""), "hush")
	}
}

func TestKafkaPropertiesAreChecked(t *testing.T) {
	s := newKafkaSite(t, 1)
	s.createKafkaStream("r", "in", "")
	refused := func(method, path, body, want string) {
		status, reply := s.call(method, path, body)
		assert.Equal(t, 400, status, body)
		assert.Contains(t, reply, want)
	}
	for more, want := range map[string]string{
		`"brokers": "kafka://h:1"`: "expected host:port", `"saslAuthType": "plain"`: "needs saslUserName", `"maxBytes": 0`: "maxBytes",
		`"groupID": "g", "partition": 2`: "not both", `"startFrom": "now"`: "earliest, latest", `"group": "g"`: "groupID",
	} {
		refused("PUT", "/metadata/sources/kafka/confKeys/k", s.withBrokers(", "+more), want)
	}
	for more, want := range map[string]string{
		`"topic": ""`: "topic is required", `"topic": "a/{{.b}}"`: "not a Kafka topic", `"requiredACKs": 2`: "-1, 0 or 1", `"key": "{{"`: "key",
		`"headers": ["a"]`: "headers: expected", `"headers": "a"`: "headers: expected", `"compression": "zlib"`: "snappy", `"batchBytes": 9`: "batchBytes",
	} {
		refused("POST", "/rules", `{"id": "r", "sql": "SELECT * FROM r", "actions": [{"kafka": `+s.withBrokers(`, "topic": "out", `+more)+`}]}`, want)
	}
}
