package picture

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
)

// marked is white, with a black top left quarter.
func marked(width, height int) image.Image {
	m := image.NewGray(image.Rect(0, 0, width, height))
	draw.Draw(m, m.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(m, image.Rect(0, 0, width/2, height/2), image.Black, image.Point{}, draw.Src)
	return m
}

func asJPEG(m image.Image) []byte {
	var out bytes.Buffer
	_ = jpeg.Encode(&out, m, nil)
	return out.Bytes()
}

func asPNG(m image.Image) []byte {
	var out bytes.Buffer
	_ = (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&out, m)
	return out.Bytes()
}

func exif(order binary.AppendByteOrder, mark string, orientation uint16) []byte {
	data := order.AppendUint32(order.AppendUint16([]byte(mark), 42), 8)
	for _, field := range []uint16{1, 0x0112, 3} {
		data = order.AppendUint16(data, field)
	}
	return append(order.AppendUint16(order.AppendUint32(data, 1), orientation), 0, 0)
}

func chunk(kind string, data []byte) []byte {
	body := append([]byte(kind), data...)
	return binary.BigEndian.AppendUint32(append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), body...), crc32.ChecksumIEEE(body))
}

func fit(t *testing.T, data []byte) (fitted image.Image, size int) {
	t.Helper()
	got, _, err := Fit(t.Context(), bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	fitted, format, err := image.Decode(bytes.NewReader(got.Data))
	if err != nil || got.MediaType != "image/"+format {
		t.Fatalf("%s holds %s: %v", got.MediaType, format, err)
	}
	return fitted, len(got.Data)
}

func dark(c color.Color) bool { return color.GrayModel.Convert(c).(color.Gray).Y < 100 }

func TestAPictureThatFitsIsUnchanged(t *testing.T) {
	data := asPNG(marked(MaxSide, 10))
	if got, changed, err := Fit(t.Context(), bytes.NewReader(data), int64(len(data))); changed || err != nil || !bytes.Equal(got.Data, data) {
		t.Errorf("changed: %t, %v", changed, err)
	}
}

func TestPicturesAreScaledAndTurnedUpright(t *testing.T) {
	wide, small := asJPEG(marked(4000, 40)), asPNG(marked(40, 20))
	// Where the stored top left corner is shown, for each orientation.
	for i, corner := range []image.Point{{0, 0}, {1, 0}, {1, 1}, {0, 1}, {0, 0}, {1, 0}, {1, 1}, {0, 1}} {
		segment := append([]byte(exifPrefix), exif(binary.LittleEndian, "II", uint16(i+1))...)
		for want, data := range map[image.Point][]byte{
			{2000, 20}: slices.Concat(wide[:2], []byte{0xff, 0xe1, 0, byte(len(segment) + 2)}, segment, wide[2:]),
			{40, 20}:   slices.Concat(small[:33], chunk("eXIf", exif(binary.BigEndian, "MM", uint16(i+1))), small[33:]),
		} {
			if i >= 4 {
				want.X, want.Y = want.Y, want.X
			}
			got, _ := fit(t, data)
			if got.Bounds().Size() != want {
				t.Fatalf("orientation %d: the size is %v, want %v", i+1, got.Bounds().Size(), want)
			}
			for _, at := range []image.Point{{0, 0}, {1, 0}, {1, 1}, {0, 1}} {
				if dark(got.At(at.X*(want.X-1), at.Y*(want.Y-1))) != (at == corner) {
					t.Errorf("orientation %d, size %v: corner %v is wrong", i+1, want, at)
				}
			}
		}
	}
}

func TestAHeavyPictureBecomesAJPEGOnWhite(t *testing.T) {
	noise := image.NewNRGBA(image.Rect(0, 0, 1200, 1200))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix[noise.Stride*50:])
	if got, size := fit(t, asPNG(noise)); size > MaxBytes || got.Bounds() != noise.Rect || dark(got.At(5, 5)) {
		t.Errorf("%d bytes, %v, and what was transparent is %v", size, got.Bounds(), got.At(5, 5))
	}
}

func TestHugeDimensionsAreRefusedUndecoded(t *testing.T) {
	// 64 megapixels would do in a baseline JPEG, but not in a progressive one.
	progressive := asJPEG(marked(8, 8))
	frame := bytes.Index(progressive, []byte{0xff, 0xc0})
	copy(progressive[frame:], []byte{0xff, 0xc2, 0, 11, 8, 0x1f, 0x40, 0x1f, 0x40})
	for name, data := range map[string][]byte{
		"png":  append([]byte("\x89PNG\r\n\x1a\n"), chunk("IHDR", []byte{0, 0, 0xff, 0, 0, 0, 0xff, 0, 8, 6, 0, 0, 0})...),
		"gif":  []byte("GIF89a\xff\xff\xff\xff\x00\x00\x00"),
		"webp": []byte("RIFF\x12\x00\x00\x00WEBPVP8L\x05\x00\x00\x00\x2f\xff\xff\xff\x0f\x00"),
		"jpeg": progressive,
	} {
		if _, _, err := Fit(t.Context(), bytes.NewReader(data), int64(len(data))); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func FuzzAnyHeaderGivesAnOrientation(f *testing.F) {
	f.Add(asJPEG(marked(8, 8)))
	f.Add([]byte("\xff\xd8\xff\xe1\x00\x10Exif\x00\x00MM\x00\x2a\xff\xff\xff\xff\xff\xc0\x00\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, mediaType := range []string{"image/jpeg", "image/png", "image/webp"} {
			if h := readHeader(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), mediaType); h.orientation < 1 || h.orientation > 8 {
				t.Errorf("%s: %+v", mediaType, h)
			}
		}
	})
}
