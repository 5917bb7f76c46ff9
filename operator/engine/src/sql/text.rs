//! Turns a file's bytes into SQL, or says what else they are.

use anyhow::{Result, anyhow, bail};

use super::encoding::declared;
use crate::text::decode_as;

pub const ARCHIVE: &str = "it is an archive for pg_restore, and not SQL: \
                           convert it with `pg_restore --file schema.sql ARCHIVE`";
const COMPRESSED: &str = "it is compressed: unpack it first, as with `gunzip`";

/// How files start that people take for a dump: pg_dump's custom and tar formats, gzip, zstd and zip.
const SIGNATURES: [(&[u8], &str); 5] = [
    (b"PGDMP", ARCHIVE),
    (b"toc.dat\0", ARCHIVE),
    (b"\x1f\x8b", COMPRESSED),
    (b"\x28\xb5\x2f\xfd", COMPRESSED),
    (b"PK\x03\x04", COMPRESSED),
];

/// Decodes a script, which may name its encoding as the output of pg_dump does.
pub fn decode(bytes: &[u8]) -> Result<String> {
    if let Some((_, what)) = SIGNATURES
        .iter()
        .find(|(start, _)| bytes.starts_with(start))
    {
        bail!(*what);
    }
    decode_as(declared(bytes), bytes).map_err(|error| {
        anyhow!(
            "{error}, or dump with `--encoding UTF8` (pg_dump) or \
             `--default-character-set=utf8mb4 --hex-blob` (mysqldump)"
        )
    })
}

/// Ends every line with a line feed.
pub fn with_plain_lines(sql: &str) -> String {
    sql.replace("\r\n", "\n").replace('\r', "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_from_windows_is_the_same_sql() {
        let saved = "\u{feff}select 'é';\r\n\u{feff}select 2;\r\n";
        let wide = Vec::from_iter(saved.encode_utf16().flat_map(u16::to_le_bytes));
        for bytes in [saved.as_bytes(), &wide] {
            let sql = with_plain_lines(&decode(bytes).unwrap());
            assert_eq!(sql, "select 'é';\nselect 2;\n");
        }
    }

    #[test]
    fn a_dump_is_read_in_the_encoding_that_it_names() {
        for (setting, bytes, text) in [
            ("= 'LATIN1'", &b"\xe9"[..], "é"),
            ("to latin1", b"\xe9", "é"),
            ("='ISO-8859-1'", b"\xe9", "é"),
            ("= 'LATIN2'", b"\xb3", "ł"),
            ("= 'LATIN9'", b"\xa4", "€"),
            ("= 'WIN1251'", b"\xe6", "ж"),
            ("= 'ISO_8859_5'", b"\xd6", "ж"),
            ("= 'KOI8R'", b"\xd6", "ж"),
            ("= 'EUC_JP'", b"\xc9\xbd", "表"),
            ("= 'SJIS'", b"\x95\x5c", "表"),
            ("= 'UTF8'", b"\xc3\xa9", "é"),
            ("= 'SQL_ASCII'", b"\xc3\xa9", "é"),
        ] {
            let start = format!("--\r\nSET client_encoding {setting};\r\n");
            let sql = decode(&[start.as_bytes(), bytes].concat());
            assert_eq!(sql.unwrap(), start + text);
        }
        // An editor that saves it anew leaves the line as it was.
        let saved = decode("\u{feff}--\nSET client_encoding = 'LATIN1';\né".as_bytes());
        assert!(saved.unwrap().ends_with("\né"));
    }

    #[test]
    fn what_is_not_sql_is_named() {
        for (bytes, cause) in [
            (&b"PGDMP\x01\x0e"[..], "pg_restore --file"),
            (b"\x1f\x8b\x08", "gunzip"),
            (b"select 1;\nselect '\xe9';", "line 2 is not UTF-8"),
            (
                b"SET client_encoding = 'LATIN1';\n\xe9\nSET client_encoding = 'UTF8';",
                "line 2 is not UTF-8",
            ),
            (
                b"SET client_encoding = 'EUC_TW';\n\xc4\x21",
                "--encoding UTF8",
            ),
            (b"s\0e\0", "line 1 is not UTF-8"),
        ] {
            assert!(
                decode(bytes).unwrap_err().to_string().contains(cause),
                "{cause}"
            );
        }
    }
}
