package memory

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"net/url"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelapi"
	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	// queryWait is all that a reply may lose to a slow service.
	queryWait = 2 * time.Second
	noteWait  = 30 * time.Second
	// minSimilarity is a cosine.
	minSimilarity = 0.3
)

// Embedder turns text into vectors through an OpenAI-compatible endpoint.
type Embedder struct {
	service    modelapi.Service
	key, model string
}

type embeddings struct {
	Data  []struct{ Embedding []float64 }
	Usage struct {
		Input int `json:"prompt_tokens"`
	}
}

// NewEmbedder returns nil if config is.
func NewEmbedder(config *config.Service) (*Embedder, error) {
	if config == nil {
		return nil, nil
	}
	service, err := dial(*config)
	return &Embedder{service, config.APIKey, config.Model}, err
}

// embed returns a vector with one signed byte for each dimension.
func (e *Embedder) embed(ctx context.Context, text string, wait time.Duration, spent func(model.Spend)) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	request, err := json.Marshal(struct {
		Model string `json:"model"`
		Input string `json:"input"`
	}{e.model, clip.Head(text, 6_000)})
	if err != nil {
		return nil, err
	}
	res, err := modelapi.Post[embeddings](ctx, e.service, "embeddings", e.key, modelapi.JSON(request))
	if err != nil {
		return nil, err
	}
	spent(model.Spend{Profile: "embeddings", Model: e.model, Purpose: "embedding", Usage: model.Usage{Input: res.Usage.Input}, Free: e.service.IsLocal()})
	if len(res.Data) == 0 || len(res.Data[0].Embedding) == 0 {
		return nil, errors.New("the service returned no vector")
	}
	values := res.Data[0].Embedding
	largest, vector := max(slices.Max(values), -slices.Min(values), 1e-12), make([]byte, len(values))
	for i, v := range values {
		vector[i] = byte(int8(math.Round(v / largest * 127)))
	}
	return vector, nil
}

// QueryVector returns nil if there is no service or it fails, which only degrades the search.
func (k *Service) QueryVector(ctx context.Context, text string, spent func(model.Spend)) []byte {
	if k.Embedder == nil || text == "" {
		return nil
	}
	vector, err := k.Embedder.embed(ctx, text, queryWait, spent)
	if err != nil {
		k.Log.Warn("searching by words alone, since the embeddings failed", "error", err)
	}
	return vector
}

func cosine(a, b []byte) float64 {
	var ab, aa, bb int
	for i := range min(len(a), len(b)) {
		x, y := int(int8(a[i])), int(int8(b[i]))
		ab, aa, bb = ab+x*y, aa+x*x, bb+y*y
	}
	return float64(ab) / math.Sqrt(max(1, float64(aa)*float64(bb)))
}

func (m Memory) nearest(vector []byte, limit int) ([]int64, error) {
	if vector == nil || m.Embedder == nil {
		return nil, nil
	}
	similarity := map[int64]float64{}
	err := eachVector(m.Tx, m.Holder, m.Embedder.model, func(note int64, other []byte) {
		if s := cosine(vector, other); s >= minSimilarity {
			similarity[note] = s
		}
	})
	ids := slices.SortedFunc(maps.Keys(similarity), func(a, b int64) int { return cmp.Or(cmp.Compare(similarity[b], similarity[a]), cmp.Compare(b, a)) })
	return ids[:min(len(ids), limit)], err
}

// embedNotes goes one note at a time, so that one which is rejected costs only itself.
func (w *worker) embedNotes(ctx context.Context) error {
	if w.Embedder == nil {
		return nil
	}
	waiting, err := unembedded(w.DB.Read(ctx), w.conversation.Holder, w.Embedder.model)
	if len(waiting) == 0 {
		return err
	}
	trouble, failures := "", 0
	for _, n := range waiting {
		vector, err := w.Embedder.embed(ctx, n.Full(), noteWait, w.spent)
		if err != nil {
			if trouble, failures = clip.Line(w.Secrets.Remove(err.Error()), 200), failures+1; failures == 5 {
				break
			}
			continue
		}
		if err := w.update(ctx, func(m Memory) error { return setVector(m.Tx, n, w.Embedder.model, vector) }); err != nil {
			return err
		}
	}
	return w.update(ctx, func(m Memory) error {
		return m.changeState(func(state *State) error {
			state.Trouble = trouble
			return nil
		})
	})
}

func dial(config config.Service) (modelapi.Service, error) {
	base, err := url.Parse(config.BaseURL)
	if err != nil {
		return modelapi.Service{}, errors.New("a base_url in gateway.json is not a URL") // The parser would quote any secret in it.
	}
	client, err := httpclient.New(config.Proxy)
	return modelapi.OpenAI(*base, client), err
}
