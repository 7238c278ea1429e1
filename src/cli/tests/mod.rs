mod many_pools;
mod reference;
mod status_table;
