mod reference;
mod status_table;
