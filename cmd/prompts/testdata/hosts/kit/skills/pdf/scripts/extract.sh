#!/bin/sh
echo "extracted $((6 * 7)) tables"
