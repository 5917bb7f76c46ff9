//! The one number that an effect's query returns.

/// Each value as text, unless it is NULL.
pub type Row = Vec<Option<String>>;

/// The error is a clause that follows the query's name.
pub fn number(rows: &[Row]) -> Result<f64, String> {
    const FIX: &str = "it must return one number, such as a count(*) or a sum(…)";
    match rows {
        [] => Ok(0.0),
        [row] => match &row[..] {
            [None] => Ok(0.0),
            [Some(text)] => finite(text).map_err(|why| format!("{why}; {FIX}")),
            columns => Err(format!("returned {} columns; {FIX}", columns.len())),
        },
        _ => Err(format!("returned several rows; {FIX}")),
    }
}

/// The number that a text spells. The error is a clause that follows the name of what has returned it.
pub fn finite(text: &str) -> Result<f64, String> {
    let start: String = text.chars().take(40).collect();
    let number = text.parse().ok().filter(|n: &f64| n.is_finite());
    number.ok_or_else(|| format!("returned the text {start:?}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(cells: &[&str]) -> Row {
        cells.iter().map(|cell| Some((*cell).to_owned())).collect()
    }

    #[test]
    fn null_and_no_row_count_as_zero() {
        assert_eq!(number(&[]), Ok(0.0));
        assert_eq!(number(&[vec![None]]), Ok(0.0));
        assert_eq!(number(&[row(&["-12.50"])]), Ok(-12.5));
    }

    #[test]
    fn anything_but_one_number_is_refused_by_name() {
        for (rows, named) in [
            (vec![row(&["paid"])], "the text \"paid\""),
            (vec![row(&["NaN"])], "the text \"NaN\""),
            (vec![row(&["1", "2"])], "2 columns"),
            (vec![row(&["1"]), row(&["1"])], "several rows"),
        ] {
            assert!(number(&rows).unwrap_err().contains(named), "{named}");
        }
    }
}
