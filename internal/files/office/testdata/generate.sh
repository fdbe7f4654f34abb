#!/bin/sh
# Has LibreOffice write the test files from the flat sources beside this script. The .txt files
# are what each must read as, and are not generated.
set -e
cd "$(dirname "$0")"
profile=$(mktemp -d)
trap 'rm -rf "$profile"' EXIT
convert() {
  format=$1
  shift
  HOME=$profile soffice --headless --convert-to "$format" "$@"
}
for format in docx odt pdf; do convert $format lease.fodt; done
for format in xlsx ods xls; do convert $format accounts.fods; done
for format in pptx odp; do convert $format talk.fodp; done
cp lease.fodt "$profile/locked.fodt"
convert 'pdf:writer_pdf_Export:{"EncryptFile":{"type":"boolean","value":"true"},"DocumentOpenPassword":{"type":"string","value":"secret"}}' "$profile/locked.fodt"
