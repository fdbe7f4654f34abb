// Package picture scales pictures down to what models take, in bounded memory.
package picture

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // registers the decoder
	"image/jpeg"
	"image/png"
	"io"
	"net/http"
	"runtime/debug"
	"slices"

	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
	_ "golang.org/x/image/webp" // registers the decoder

	"github.com/ohmo-dev/ohmo/harness/model"
)

const (
	// MaxSide is the most pixels that a fitted picture has each way.
	MaxSide = 2_000
	// MaxBytes is the most that a fitted picture has: 4.5 MB in base64, which is what providers count.
	MaxBytes = 4_500_000 / 4 * 3
	// maxDecodeBytes is the most memory that decoding may take: enough for a photo of 130 megapixels.
	maxDecodeBytes = 192 << 20
)

var (
	// ErrNotPicture means that the content is in no format that models take.
	ErrNotPicture = errors.New("it is not a PNG, JPEG, GIF or WebP picture")
	// ErrTooLarge means that decoding would take too much memory.
	ErrTooLarge = errors.New("the picture has too many pixels to scale down")
)

// decoding admits one picture at a time, for the whole process.
var decoding = make(chan struct{}, 1)

// Supported reports whether models take a media type.
func Supported(mediaType string) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType)
}

// Fit returns the picture in the first size bytes of source, upright and within
// [MaxSide] and [MaxBytes]. One that is all that already comes back unchanged.
func Fit(ctx context.Context, source io.ReaderAt, size int64) (_ model.Image, changed bool, err error) {
	open := func() *io.SectionReader { return io.NewSectionReader(source, 0, size) }
	mediaType := http.DetectContentType(readAt(open(), 0, 512))
	if !Supported(mediaType) {
		return model.Image{}, false, ErrNotPicture
	}
	// A header that Go cannot read gives no dimensions, and the provider may still take the picture.
	config, _, err := image.DecodeConfig(open())
	h := readHeader(open(), mediaType)
	switch {
	case size <= MaxBytes && (err != nil || max(config.Width, config.Height) <= MaxSide && h.orientation == upright):
		data, err := io.ReadAll(open())
		return model.Image{MediaType: mediaType, Data: data}, false, err
	case err != nil:
		return model.Image{}, false, fmt.Errorf("the picture cannot be read: %w", err)
	case float64(config.Width)*float64(config.Height)*h.bytesPerPixel > maxDecodeBytes:
		return model.Image{}, false, fmt.Errorf("%w (%d by %d)", ErrTooLarge, config.Width, config.Height)
	}
	select {
	case decoding <- struct{}{}:
	case <-ctx.Done():
		return model.Image{}, false, ctx.Err()
	}
	defer func() {
		// Otherwise the next picture's pixels would be allocated beside these.
		debug.FreeOSMemory()
		<-decoding
	}()
	decoded, _, err := image.Decode(open())
	if err != nil {
		return model.Image{}, false, fmt.Errorf("the picture cannot be read: %w", err)
	}
	if decoded.Bounds().Empty() {
		return model.Image{}, false, errors.New("the picture has no pixels")
	}
	fitted, err := encode(scale(decoded, h.orientation), mediaType != "image/jpeg")
	return fitted, true, err
}

// scale turns and shrinks in one pass. It uses Transform since Scale would hold
// 32 bytes for each pixel of a half-scaled copy.
func scale(source image.Image, orientation int) *image.RGBA {
	from := source.Bounds()
	factor := min(1, MaxSide/float64(max(from.Dx(), from.Dy())))
	width, height := max(1, int(float64(from.Dx())*factor+0.5)), max(1, int(float64(from.Dy())*factor+0.5))
	w, h := float64(width), float64(height)
	x, y := w/float64(from.Dx()), h/float64(from.Dy())
	// EXIF's eight orientations, of which the last four swap the axes.
	m := [...]f64.Aff3{
		{x, 0, 0, 0, y, 0},
		{-x, 0, w, 0, y, 0},
		{-x, 0, w, 0, -y, h},
		{x, 0, 0, 0, -y, h},
		{0, y, 0, x, 0, 0},
		{0, -y, h, x, 0, 0},
		{0, -y, h, -x, 0, w},
		{0, y, 0, -x, 0, w},
	}[orientation-upright]
	if m[0] == 0 {
		width, height = height, width
	}
	// A GIF's first frame need not start at the origin.
	m[2] -= m[0]*float64(from.Min.X) + m[1]*float64(from.Min.Y)
	m[5] -= m[3]*float64(from.Min.X) + m[4]*float64(from.Min.Y)
	scaled := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.BiLinear.Transform(scaled, m, source, from, draw.Src, nil)
	return scaled
}

// encode tries PNG first if lossless is set, which keeps a screenshot's text sharp.
func encode(scaled *image.RGBA, lossless bool) (model.Image, error) {
	var out bytes.Buffer
	if lossless {
		if err := png.Encode(&out, scaled); err != nil || out.Len() <= MaxBytes {
			return model.Image{MediaType: "image/png", Data: out.Bytes()}, err
		}
		// JPEG has no transparency, and would show it as black.
		onWhite := image.NewRGBA(scaled.Rect)
		draw.Draw(onWhite, scaled.Rect, image.White, image.Point{}, draw.Src)
		draw.Draw(onWhite, scaled.Rect, scaled, image.Point{}, draw.Over)
		scaled = onWhite
	}
	for quality := 85; quality > 0; quality -= 20 {
		out.Reset()
		if err := jpeg.Encode(&out, scaled, &jpeg.Options{Quality: quality}); err != nil || out.Len() <= MaxBytes {
			return model.Image{MediaType: "image/jpeg", Data: out.Bytes()}, err
		}
	}
	return model.Image{}, ErrTooLarge
}
