package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

// Watch adds the metrics that are read from the database at each scrape. All
// replicas report the same ones.
func (m *Metrics) Watch(db *store.DB) {
	m.Registry.MustRegister(queues{
		db:    db,
		up:    prometheus.NewDesc("ohmo_database_up", "Whether the database answers and takes writes.", nil, nil),
		depth: prometheus.NewDesc("ohmo_queue_depth", "What waits at each step.", []string{"queue"}, nil),
		age:   prometheus.NewDesc("ohmo_queue_age_seconds", "How long the oldest has waited at each step.", []string{"queue"}, nil),
	})
}

type queues struct {
	db             *store.DB
	up, depth, age *prometheus.Desc
}

func (q queues) Describe(out chan<- *prometheus.Desc) {
	out <- q.up
	out <- q.depth
	out <- q.age
}

func (q queues) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	found, err := q.db.Read(ctx).AllWaiting()
	var up float64
	if err == nil && q.db.Ping(ctx) == nil {
		up = 1
	}
	out <- prometheus.MustNewConstMetric(q.up, prometheus.GaugeValue, up)
	for _, queue := range found {
		var age time.Duration
		if queue.Oldest != nil {
			age = max(0, q.db.Now().Sub(time.UnixMilli(*queue.Oldest)))
		}
		out <- prometheus.MustNewConstMetric(q.depth, prometheus.GaugeValue, float64(queue.Depth), queue.Name)
		out <- prometheus.MustNewConstMetric(q.age, prometheus.GaugeValue, age.Seconds(), queue.Name)
	}
}
