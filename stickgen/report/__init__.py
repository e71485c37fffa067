"""Make the report page and tables from the other stages' files. Start reading at `stage.report`."""
