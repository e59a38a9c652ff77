#!/bin/sh
# Adds this copy of qtviz to your applications menu, and has it open .qtviz files.
# Run it again if you move the folder.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}

install -D -m 644 "$here/qtviz.svg" "$data/icons/hicolor/scalable/apps/qtviz.svg"
install -D -m 644 "$here/qtviz.xml" "$data/mime/packages/qtviz.xml"
mkdir -p "$data/applications"
# A desktop entry escapes these characters twice: once for quoting, once as a string.
program=$(printf '%s' "$here/qtviz" | sed 's/\\/\\\\\\\\/g; s/["`$]/\\\\&/g; s/%/%%/g')
{
    grep -v '^Exec=' "$here/qtviz.desktop"
    printf 'Exec="%s" %%F\n' "$program"
} >"$data/applications/qtviz.desktop"

if command -v update-mime-database >/dev/null; then update-mime-database "$data/mime"; fi
if command -v update-desktop-database >/dev/null; then update-desktop-database "$data/applications"; fi
echo "qtviz is in your applications menu."
